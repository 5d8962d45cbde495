"""Where fits run: killable lanes, on this machine or on Dask workers."""
