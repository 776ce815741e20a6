"""The Linux and macOS halves of the modules one folder up."""
