"""Harbor's tasks, such as those of SkillsBench and Terminal-Bench, are read as they are."""
