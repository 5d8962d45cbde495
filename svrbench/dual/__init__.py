"""The one problem behind every model, and the numerics that judge an answer to it."""
