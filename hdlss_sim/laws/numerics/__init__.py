"""The integrals and interpolants behind the laws."""
