"""Running fits: the journal of finished ones, the scheduler, and workers here or on Dask."""
