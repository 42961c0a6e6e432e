"""Which trials to run next: results in, trials out."""
