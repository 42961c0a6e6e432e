"""The built-in network as an objective, with its diagnoses, remedies, winner and figures."""
