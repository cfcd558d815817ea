"""Where games are played: the `executors` of this machine, a Dask `cluster`, and a process for each user's bot."""
