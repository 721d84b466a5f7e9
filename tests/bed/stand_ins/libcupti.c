/* Stands in for CUPTI. Built with -DDEAF, it accepts a subscriber and never calls it. */
static void (*subscriber)(void *, int, unsigned, void *);

int cuptiSubscribe(void *handle, void *callback)
{
    subscriber = callback;
    return 0;
}

int cuptiEnableDomain(void) { return 0; }

int cuptiUnsubscribe(void)
{
#ifndef DEAF
    subscriber(0, 1, 1, 0);
#endif
    return 0;
}
