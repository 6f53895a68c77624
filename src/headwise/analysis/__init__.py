"""From poses over time to gestures and other answers."""
