"""What is kept on disk: the store of trials, and a sweep's folder."""
