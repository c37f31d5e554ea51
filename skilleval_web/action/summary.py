"""GitHub drops a summary or a comment that is too long, so a report is shortened to fit."""

# The limits are 1 MiB and 65,536 characters. Masking a secret may lengthen the text.
SUMMARY_BYTES = 1_000_000
COMMENT_BYTES = 60_000
_SHORTENED = "*This report is cut short. The job's log has all of it.*"


def fitted(markdown: str, most_bytes: int) -> str:
    if len(markdown.encode()) <= most_bytes:
        return markdown
    # Half a line could leave a model's words outside their code span.
    kept = markdown.encode()[:most_bytes].rpartition(b"\n")[0].decode()
    # The cut may fall in a code block, where a notice at the end would pass for output.
    headline, _, rest = kept.partition("\n\n")
    return f"{headline}\n\n{_SHORTENED}\n\n{rest}\n"
