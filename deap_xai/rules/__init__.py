"""Rule lists: ordered if/else policies over named properties."""
