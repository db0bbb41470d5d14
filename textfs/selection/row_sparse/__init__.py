"""SR_FS and its baseline RFS: regressions whose penalty switches whole features off."""
