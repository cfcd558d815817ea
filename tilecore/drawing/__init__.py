"""What games draw themselves with: SVG, panels, pixels, text, and things to click."""
