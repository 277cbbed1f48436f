"""What every other package uses: source files, errors, the disk cache and wording helpers."""
