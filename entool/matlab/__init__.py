"""The names and argument orders of the MATLAB toolbox."""
