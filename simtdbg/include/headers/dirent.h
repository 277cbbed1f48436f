// The library declares all of this in advance.
