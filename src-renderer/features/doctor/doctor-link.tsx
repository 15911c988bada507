import { Stethoscope } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';

interface Props {
  href: string;
  variant?: 'primary' | 'quiet';
  /** The link's accessible name, for when its visible text is missing or says too little. */
  label?: string;
  children?: ReactNode;
}

/** A link to the doctor's wizard from another page. */
export function DoctorLink({ href, variant, label, children }: Props): ReactNode {
  return (
    <Link className="button" data-variant={variant} href={href} aria-label={label} title={label}>
      <Stethoscope />
      {children}
    </Link>
  );
}
