"""The four stages from a spec to its report. Each reads only the files of those before it."""
