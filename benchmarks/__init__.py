"""Speed, memory and accuracy, each beside its peers in the same run."""
