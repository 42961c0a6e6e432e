"""Image data: the IDX format, downloadable data sets, and preprocessing of photos for prediction."""
