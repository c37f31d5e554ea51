"""Files arrive from a disk, a zip or an upload, and are checked on the way in."""
