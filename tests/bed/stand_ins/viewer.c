/* Built with -DNEW, it needs the newer libtabs, as the old visual profiler needed its own Qt. */
#include <stdio.h>

int tab_count(void);
int set_tabs_closable(void);

int main(int count, char **arguments)
{
#ifdef NEW
    set_tabs_closable();
#endif
    printf("%d tabs for %s\n", tab_count(), arguments[count - 1]);
    return 0;
}
