"""What is kept on disk: the store of trials, each sweep's folder, and the status of running sweeps."""
