"""These run in the sandbox, so they import nothing else of skilleval's.

Each imports its library only when it is needed.
"""
