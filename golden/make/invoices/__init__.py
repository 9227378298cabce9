"""The invoices study: a router sends each invoice to one of six queues."""
