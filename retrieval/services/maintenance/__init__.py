"""What an administrator does: recompute, back up, restore and verify."""
