/** A git repository with a unique name. */
export interface Project {
  id: number;
  name: string;
  /** The real path of its main checkout. */
  path: string;
  created_at: string;
}
