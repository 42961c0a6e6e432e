"""Where trials run: in this process, in local workers or on Dask. The runner stores their results."""
