import express from "express";
import { serve } from "../express5/routes.ts";

serve(express().disable("etag").disable("x-powered-by"));
