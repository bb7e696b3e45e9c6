"""From a campaign to the work still to do: checks, shards, resuming and estimates."""
