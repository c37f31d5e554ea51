"""Each kind of run is a folder with its plan, its steps and its report, listed in `table`."""
