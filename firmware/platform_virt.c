// The `virt` board: a CLINT, a PLIC, and a 16550 UART whose bytes are the doorbell in both directions.
#include "platform.h"
#include "riscv.h"

#define CLINT_MSIP ((volatile uint32_t *)0x2000000)
#define CLINT_MTIMECMP ((volatile uint64_t *)0x2004000)
#define CLINT_MTIME (*(volatile uint64_t *)0x200bff8)
#define PLIC_PRIORITY ((volatile uint32_t *)0xc000000)
#define PLIC_ENABLE (*(volatile uint32_t *)0xc002000)
#define PLIC_THRESHOLD (*(volatile uint32_t *)0xc200000)
#define PLIC_CLAIM (*(volatile uint32_t *)0xc200004)
#define UART_DATA (*(volatile uint8_t *)0x10000000)
#define UART_INTERRUPT_ENABLE (*(volatile uint8_t *)0x10000001)
#define UART_LINE_STATUS (*(volatile uint8_t *)0x10000005)

enum { UART_IRQ = 10, UART_DATA_READY = 1, TIMER_HZ = 10000000 };

unsigned platform_hart_index(void) { return CSR_READ(mhartid); }

uint64_t platform_timer_hz(void) { return TIMER_HZ; }

uint64_t platform_time(void) { return CLINT_MTIME; }

void platform_open_doorbell(void) {
  PLIC_PRIORITY[UART_IRQ] = 1;
  PLIC_THRESHOLD = 0;
  PLIC_ENABLE = 1 << UART_IRQ;
  UART_INTERRUPT_ENABLE = UART_DATA_READY;
}

void platform_clear_doorbell(void) {
  const uint32_t irq = PLIC_CLAIM;
  while (UART_LINE_STATUS & UART_DATA_READY)
    (void)UART_DATA;
  if (irq != 0)
    PLIC_CLAIM = irq;
}

void platform_interrupt_host(void) { UART_DATA = 1; }

void platform_interrupt_hart(unsigned hart) { CLINT_MSIP[hart] = 1; }

void platform_clear_interrupt(unsigned hart) { CLINT_MSIP[hart] = 0; }

void platform_set_timer(uint64_t time) { CLINT_MTIMECMP[0] = time; }
