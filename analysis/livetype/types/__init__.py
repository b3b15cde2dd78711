"""Internal. Declarations: annotations, generics, overloads and class layout. Knows no heap or oracle."""
