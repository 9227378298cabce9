"""The shopping study: an assistant answers questions about a closed catalogue."""
