"""What `farm doctor` checks: a node's installation, and a trial drive on it."""
