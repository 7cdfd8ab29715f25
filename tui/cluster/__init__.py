"""One byte stream to each cluster, and Slurm and files at its far end."""
