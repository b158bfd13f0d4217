! Flang loads the plugin, and its names are readable.
! RUN: echo 'function physics::*' > rules
! RUN: PROFPASS_RULES=rules %flang -O2 -g %plugin %s -o app
! RUN: ./app
! RUN: %expect . 'site("physics::step", file="fortran.f90", line=8).calls == 4'
module physics
contains
  subroutine step(total)
    integer :: total
    total = total + 1
  end subroutine
end module

program main
  use physics
  integer :: total = 0, i
  do i = 1, 4
    call step(total)
  end do
  if (total /= 4) error stop
end program
