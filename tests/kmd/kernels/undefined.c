// A module that the loader has to refuse.
void nowhere(void);
void caller(void) { nowhere(); }
