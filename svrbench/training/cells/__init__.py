"""Local models for large tables: one exact fit for each cell of rows, over a broad one.

The broad model is fitted to a sample of the rows, and gives the smooth part of the target, which no
cell has enough rows to find. Each cell is fitted to what the broad model leaves of its targets.
"""
