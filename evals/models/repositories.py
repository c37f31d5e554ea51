"""A server keeps the commits that were uploaded, so that any worker can fill its mirror."""

from django.db import models


class PackChunk(models.Model):
    """A pack is sent and kept in pieces, so that no request or row holds a whole repository."""

    digest = models.CharField(primary_key=True, max_length=64)
    content = models.BinaryField()
    sent_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.digest


class Pack(models.Model):
    """This is a git pack, of what some commits need beyond those that were there before."""

    # These are the digests of its chunks, in order.
    chunks = models.JSONField()
    commits = models.JSONField()
    beyond = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"pack {self.pk}"
