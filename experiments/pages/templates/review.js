// A drawing with no viewBox would be cropped, not scaled.
document.querySelectorAll(".pair figure").forEach((figure) => showPicture(figure, figure.querySelector(".picture").innerHTML));

// A link to a move sets the replay to the position before it.
document.querySelectorAll("[data-place]").forEach((link) =>
  link.addEventListener("click", () => {
    const slider = document.querySelector(".replay input");
    slider.value = link.dataset.place;
    slider.dispatchEvent(new Event("input"));
  }),
);
