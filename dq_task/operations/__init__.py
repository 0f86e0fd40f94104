"""What people do about recorded runs: waive a check, exclude a day, wait for a verdict, prune."""
