"""What one reader may have, in her own names."""
