"""Fast CPU operations. Each is tested against its torch.nn twin."""
