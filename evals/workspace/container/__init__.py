"""The sandbox for any system that has Docker or Podman, and for tasks with their own image."""
