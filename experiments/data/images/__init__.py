"""Image data: IDX files, downloads, and photos to predict."""
