"""What is read and written: component files, records, command lines, and writing any file safely."""
