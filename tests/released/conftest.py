# The plug-in's tests run in a process of their own, with the plug-in installed.
collect_ignore = ["plugin"]
