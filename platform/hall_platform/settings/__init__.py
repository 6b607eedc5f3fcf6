from hall_platform.embedded.datadir import DataDir

# Before any settings module reads a variable.
DataDir.current().adopt_environment()
