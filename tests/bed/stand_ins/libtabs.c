/* Two builds of one library: only the one made with -DNEW has the second function. */
int tab_count(void) { return 3; }

#ifdef NEW
int set_tabs_closable(void) { return 1; }
#endif
