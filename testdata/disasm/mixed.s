@ Arm code, its literal pool, Thumb code, and an encoding that no CPU has.
  .syntax unified
  .text
  .arm
  .type wide, %function
wide:
  ldr r0, 1f
  bx lr
1: .word 0xea000000
  .size wide, . - wide
  .thumb
  .type narrow, %function
narrow:
  adds r0, #1
  .inst.w 0xffffffff
  bx lr
  .size narrow, . - narrow
