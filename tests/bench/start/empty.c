/* The least that starting a process costs. */
int main(void)
{
    return 0;
}
